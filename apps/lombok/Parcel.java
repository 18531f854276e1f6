import java.util.List;
import lombok.*;

@Value
@With
@Builder
public class Parcel {
    @NonNull String address;
    @Singular List<String> items;

    public static void main(String[] args) {
        Parcel parcel = Parcel.builder().address("here").item("tea").item("cups").build();
        System.out.println(parcel.withAddress("there") + " " + parcel.hashCode());
    }
}
